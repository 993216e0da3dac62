"""Types that every stage shares."""

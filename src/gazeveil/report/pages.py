"""The reports: one HTML file each, which loads nothing and runs no script."""

from importlib.metadata import version
from typing import Any

import jinja2

from gazeveil.core.guarantee import Level
from gazeveil.privacy.policies import PolicyName
from gazeveil.report import figures, summary
from gazeveil.report.findings import AuditFindings, StudyFindings


def _render(template: str, **values: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gazeveil.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(figures=figures, version=version("gazeveil"), **values).encode()


def study_page(findings: StudyFindings) -> bytes:
    manifest = findings.manifest
    model, private = manifest.architecture, manifest.guarantees.training is not None
    level: Level = "low" if "low" in findings.shipped else "off"
    policies: tuple[PolicyName, ...] = ("uniform", "selective", "focused", "answer")
    return _render(
        "study.html",
        f=findings,
        cohort=findings.cohort,
        manifest=manifest,
        statements=summary.of_study(findings),
        policies=policies,
        confusions={
            "Without privacy": findings.row(model, False, "none"),
            f"The bundle at level {level}": findings.shipped[level],
        },
        releases={"raw data": findings.cohort.identification}
        | {f"{policy}, ε = 5": findings.row(model, private, policy, 5.0).identification for policy in policies},
    )


def audit_page(findings: AuditFindings) -> bytes:
    return _render("audit.html", f=findings, cohort=findings.cohort, statements=summary.of_audit(findings))

"""Private eye tracking for XR. Each command is a function of the same name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazeveil.bundle.runtime import Bundle as Bundle
    from gazeveil.core.errors import InputError as InputError
    from gazeveil.core.guarantee import Guarantee as Guarantee
    from gazeveil.core.recording import Recording as Recording
    from gazeveil.core.study import Study as Study
    from gazeveil.formats.recordings import read_recording as read_recording
    from gazeveil.formats.studies import read_study as read_study
    from gazeveil.privacy.recovery import recover as recover
    from gazeveil.workflows.audit import audit as audit
    from gazeveil.workflows.demo import demo as demo
    from gazeveil.workflows.predict import predict as predict
    from gazeveil.workflows.shapley import shapley as shapley
    from gazeveil.workflows.study import study as study

# Each is imported when first used, so that `predict` and `--help` do not wait for JAX.
_HOMES = {
    "Bundle": "bundle.runtime",
    "Guarantee": "core.guarantee",
    "InputError": "core.errors",
    "Recording": "core.recording",
    "Study": "core.study",
    "audit": "workflows.audit",
    "demo": "workflows.demo",
    "predict": "workflows.predict",
    "read_recording": "formats.recordings",
    "read_study": "formats.studies",
    "recover": "privacy.recovery",
    "shapley": "workflows.shapley",
    "study": "workflows.study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazeveil' has no attribute {name!r}")
    return getattr(import_module(f"gazeveil.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

"""The options of the commands. An unknown one is refused, so that a misspelt ε cannot pass."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from gazeveil.core.errors import InputError, listing
from gazeveil.core.guarantee import Unit
from gazeveil.learning.evaluation import Split
from gazeveil.learning.models import ModelName
from gazeveil.privacy.policies import PolicyName


def _several(value: Any) -> Any:
    """A list may be written with commas, and an option may be repeated."""
    parts = [value] if isinstance(value, str) else value
    if not isinstance(parts, list | tuple):
        return value
    items = [item for part in parts for item in (part.split(",") if isinstance(part, str) else [part])]
    return list(dict.fromkeys(item.strip() if isinstance(item, str) else item for item in items))


Several = BeforeValidator(_several)


class DataSettings(BaseModel):
    """How DATA becomes windows and classes."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str | None = None
    pattern: str | None = None
    window: float | None = Field(None, gt=0, le=600)
    rate: float | None = Field(None, ge=0.1, le=60)
    channels: Annotated[tuple[str, ...], Several] = ()
    bins: Annotated[tuple[FiniteFloat, ...], Several] = ()
    #: Numeric columns of a table of features that describe the person and are not features.
    attribute: Annotated[tuple[str, ...], Several] = ()
    seed: int = Field(0, ge=0, lt=2**31)

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        try:
            return cls.model_validate({key: value for key, value in options.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            if not first["loc"]:
                raise InputError(first["msg"].removeprefix("Value error, ")) from None
            option = "--" + str(first["loc"][0]).replace("_", "-")
            if first["type"] == "extra_forbidden":
                raise InputError(f"There is no option {option}. Options: {listing(cls.model_fields, 30)}.") from None
            raise InputError(f"{option} cannot be {first['input']}. {first['msg']}.") from None


class StudySettings(DataSettings):
    label: str
    #: The bundle holds the first.
    model: Annotated[tuple[ModelName, ...], Several, Field(min_length=1)] = ("compact",)
    policy: PolicyName = "answer"
    model_epsilon: float = Field(5.0, ge=0.01, le=100)
    delta: float = Field(1e-5, ge=1e-12, le=0.01)
    unit: Unit = "participant"
    bounds: Path | dict[str, tuple[float, float]] | None = None
    split: Split = "person"
    folds: int = Field(10, ge=2, le=100)
    model_per_level: bool = False
    unprotected_model: bool = False

    model_config = ConfigDict(protected_namespaces=())

    @model_validator(mode="after")
    def _one_way_to_train(self) -> Self:
        if self.model_per_level + self.unprotected_model + ("model_epsilon" in self.model_fields_set) > 1:
            raise ValueError("Give only one of --model-epsilon, --model-per-level and --unprotected-model.")
        return self


class AuditSettings(DataSettings):
    model: Path | None = None
    #: The people whom `model` was trained on, or a file with one on each line.
    members: Annotated[tuple[str, ...], Several] | Path | None = None

    @model_validator(mode="after")
    def _model_with_members(self) -> Self:
        if (self.model is None) != (self.members is None):
            raise ValueError("--model and --members go together: the model, and the people it was trained on.")
        return self

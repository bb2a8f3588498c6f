"""What Harbor's `-m`, `--ak` and `--ae` say about the model. Each is honoured, or refused with the reason."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from arc_crm.agents.providers.endpoint import APIS, REQUEST_TIMEOUT, RETRIES, Endpoint, default_api
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError

_APIS_OF = {"openai": ("chat", "responses"), "anthropic": ("anthropic",), "gemini": ("gemini",)}
"""The providers that may come before a model's name, as for Harbor's own agents, and the APIs that each speaks."""


class Options(BaseModel):
    """The agent's arguments. They mean what the options of `arc-crm run` do."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, protected_namespaces=())

    api: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    model_args: dict[str, Any] | None = None
    price: str | None = None
    request_timeout: float = Field(default=REQUEST_TIMEOUT, gt=0)
    retries: int = Field(default=RETRIES, ge=0)
    max_turns: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    max_seconds: float | None = Field(default=None, gt=0)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """Raises InputError for an argument that is unknown or wrong. It shows no value, which could be a key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise InputError(f"There is no --ak {first['loc'][0]}. There are: {', '.join(cls.model_fields)}.")
        raise InputError(f"--ak {first['loc'][0]} is wrong. {first['msg']}.")


@dataclass(frozen=True)
class _EndpointWithKeys(Endpoint):
    """An endpoint whose key may come from `--ae`. A job's agents share a process, so it can't go in the environment."""

    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def _given_key(self) -> str:
        given = (self.variables[name].strip() for name in self._key_variables if name in self.variables)
        return next(given, super()._given_key)


def endpoint_for(model: str, options: Options, variables: Mapping[str, str], is_verbatim: bool) -> Endpoint:
    """The endpoint that the model's name, the arguments and the variables of `--ae` describe."""
    known = {options.api_key_env} | {name for api in APIS.values() for name in (api.url_variable, *api.key_variables)}
    if unknown := [name for name in variables if name not in known]:
        raise InputError(
            f"This agent runs in Harbor's own process, and takes only a key or a base URL from --ae. "
            f"Set {unknown[0]} in Harbor's environment."
        )
    api = options.api.lower() if options.api else None
    provider, slash, name = model.partition("/")
    if slash and not is_verbatim and provider in _APIS_OF and api in (None, *_APIS_OF[provider]):
        if api is None and provider != "openai":
            if options.api_base:
                raise InputError(
                    f"Say which API the server speaks: --ak api={provider}, or --ak api=chat for a gateway that "
                    f"knows the model as {excerpt(model)}."
                )
            api = provider
        model, slash = name, ""
    variable = APIS.get(api or "", APIS["chat"]).url_variable
    base_url = options.api_base or variables.get(variable) or os.environ.get(variable)
    if slash and not (base_url or is_verbatim):
        raise InputError(
            f"{excerpt(provider)} is none of the providers {', '.join(_APIS_OF)}. "
            "Give its server with --ak api_base=URL, and the model as that server names it."
        )
    return _EndpointWithKeys(
        model,
        api or default_api(base_url),
        base_url,
        options.model_args or {},
        options.api_key_env,
        options.request_timeout,
        options.retries,
        variables=variables,
    )

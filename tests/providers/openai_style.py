"""What Chat Completions and Responses share: the key, the rules for tools, and the errors."""

from tests.providers.base import Provider
from tests.providers.checks import check_names, check_strict_schema, require

NOT_IN_STRICT_SCHEMAS = ("oneOf", "allOf", "not", "if", "patternProperties", "propertyNames", "uniqueItems")


class OpenAIStyle(Provider):
    prefix = "/v1"

    def check_key(self, headers):
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        require(scheme == "Bearer" and key, "You didn't provide an API key.", 401)

    def check_functions(self, functions):
        check_names([each["name"] for each in functions], "[a-zA-Z0-9_-]{1,64}")
        for each in functions:
            if each.get("strict"):
                schema = each.get("parameters")
                check_strict_schema(each["name"], schema, unsupported=NOT_IN_STRICT_SCHEMAS, all_required=True)

    def error(self, message, status, kind="invalid_request_error", code=None, headers=None):
        return status, {"error": {"message": message, "type": kind, "param": None, "code": code}}, headers or {}

    def failures(self, body):
        limited = f"Rate limit reached for {body['model']} on tokens per min (TPM). Please try again in 0s."
        no_credit = "You exceeded your current quota, please check your plan and billing details."
        no_model = f"The model `{body['model']}` does not exist or you do not have access to it."
        overloaded = "Our servers are currently overloaded. Please try again later."
        return {
            "context": self.error(self.overflow, 400, code="context_length_exceeded"),
            "overloaded": self.error(overloaded, 503, "service_unavailable_error", "server_is_overloaded"),
            "rate_limit": self.error(limited, 429, "tokens", "rate_limit_exceeded", {"Retry-After": "0"}),
            "bad_key": self.error("Incorrect API key provided.", 401, code="invalid_api_key"),
            "no_credit": self.error(no_credit, 429, "insufficient_quota", "insufficient_quota"),
            "no_model": self.error(no_model, 404, code="model_not_found"),
        }

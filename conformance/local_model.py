"""Points each host at an endpoint on loopback, through its own settings."""

import json

KEY = "scripted-" + "k3y" * 4


def point_at(host, home, url):
    """Write the host's own settings for a local endpoint, and return its entry for skillc.yaml."""
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    brief = [{"id": "m", "maxTokens": 64}]  # or a small real model rambles until the time limit
    for_pi = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": brief}
    for_codex = f'name = "local"\nbase_url = "{url}/v1"\nwire_api = "responses"\nstream_max_retries = 0\n'
    for_gemini = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    path, settings, model = {
        "pi": (".pi/agent/models.json", {"providers": {"local": for_pi}}, "local/m"),
        "codex": (
            ".codex/config.toml",
            f'model_provider = "local"\n[model_providers.local]\n{for_codex}',
            "m",
        ),
        "opencode": (".config/opencode/opencode.json", {"provider": {"local": provider}}, "local/m"),
        "gemini-cli": (".gemini/settings.json", for_gemini, "m"),
        "claude-code": (".claude/settings.json", {}, "sonnet"),
        "copilot": (".copilot/settings.json", {}, "m"),
    }[host]
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).write_text(settings if isinstance(settings, str) else json.dumps(settings))
    env = {
        "gemini-cli": {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY},
        "claude-code": {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        },
        "copilot": {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "m",
        },
        "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "1"},
    }.get(host, {})
    return {"model": model, "env": {"HOME": str(home), **env}}

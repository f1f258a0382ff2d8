"""What differs between vendors and between model families, as data."""

from typing import Literal

from msgspec import Struct

ApiMode = Literal["chat_completions", "anthropic_messages"]


class Vendor(Struct, frozen=True):
    name: str
    url: str = ""
    keys: tuple[str, ...] = ()  # the variables that may hold its key, best first
    url_variable: str = ""
    model: str = ""  # used when only a key is given
    aliases: tuple[str, ...] = ()
    other_hosts: tuple[str, ...] = ()  # its regional and subscription addresses
    max_tokens_field: str = "max_tokens"
    effort_field: str = ""  # where Chat Completions takes `agent.reasoning_effort`
    needs_reasoning: bool = False  # refuses a tool-call turn that has no `reasoning_content`
    marks_cache: bool = False  # caches Claude's prompts only when asked to


CUSTOM = Vendor(
    "custom",
    url_variable="CUSTOM_BASE_URL",
    aliases=("ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp", "local"),
)

# In the order in which `provider: auto` looks for a key.
# fmt: off
VENDORS = (
    Vendor("openrouter", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL",
           "anthropic/claude-sonnet-4.6", effort_field="reasoning", marks_cache=True),
    Vendor("openai-api", "https://api.openai.com/v1", ("OPENAI_API_KEY",), "OPENAI_BASE_URL",
           "gpt-5.4", ("openai",), max_tokens_field="max_completion_tokens", effort_field="reasoning_effort"),
    Vendor("anthropic", "https://api.anthropic.com", ("ANTHROPIC_API_KEY", "ANTHROPIC_TOKEN"),
           "ANTHROPIC_BASE_URL", "claude-sonnet-4-6", ("claude",)),
    Vendor("gemini", "https://generativelanguage.googleapis.com/v1beta/openai",
           ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GEMINI_BASE_URL", "gemini-flash-latest", ("google",),
           effort_field="reasoning_effort"),
    Vendor("deepseek", "https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",), "DEEPSEEK_BASE_URL",
           "deepseek-v4-pro", needs_reasoning=True),
    Vendor("xai", "https://api.x.ai/v1", ("XAI_API_KEY",), "XAI_BASE_URL", "grok-4.3", ("grok",)),
    Vendor("zai", "https://api.z.ai/api/paas/v4", ("GLM_API_KEY", "ZAI_API_KEY"), "GLM_BASE_URL",
           "glm-5", ("glm", "z.ai"), ("open.bigmodel.cn",)),
    Vendor("kimi-coding", "https://api.moonshot.ai/v1", ("KIMI_API_KEY",), "KIMI_BASE_URL",
           "kimi-k2.6", ("kimi", "moonshot"), ("api.kimi.com", "api.moonshot.cn"), needs_reasoning=True),
    Vendor("minimax", "https://api.minimax.io/anthropic", ("MINIMAX_API_KEY",), "MINIMAX_BASE_URL",
           "MiniMax-M2.7", other_hosts=("api.minimaxi.com",)),
    Vendor("alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", ("DASHSCOPE_API_KEY",),
           "DASHSCOPE_BASE_URL", "qwen-plus", ("dashscope",),
           ("dashscope.aliyuncs.com", "dashscope-us.aliyuncs.com", "coding-intl.dashscope.aliyuncs.com")),
    Vendor("nvidia", "https://integrate.api.nvidia.com/v1", ("NVIDIA_API_KEY",), "NVIDIA_BASE_URL",
           "nvidia/nemotron-3-super-120b-a12b"),
    Vendor("huggingface", "https://router.huggingface.co/v1", ("HF_TOKEN",), "HF_BASE_URL",
           "openai/gpt-oss-120b", ("hf",)),
    Vendor("lmstudio", "http://127.0.0.1:1234/v1", ("LM_API_KEY",), "LM_BASE_URL"),
)

# Tokens, by the start of a model's name. The first match counts, and a doubtful figure errs low.
WINDOWS = (
    ("claude", 200_000),
    ("gpt-3.5", 16_385), ("gpt-4.1", 1_047_576), ("gpt-4o", 128_000), ("gpt-oss", 131_072),
    ("gpt-5", 272_000), ("gpt-6", 272_000), ("o3", 200_000), ("o4", 200_000),
    ("gemini", 1_048_576), ("deepseek-v4", 1_000_000), ("grok-4", 256_000), ("kimi-k2.", 262_144),
    ("glm-4.6", 200_000), ("glm-4.7", 200_000), ("glm-5", 200_000), ("minimax-m2", 196_608),
    ("qwen3-coder", 262_144), ("qwen2.5", 32_768), ("smollm2", 8_192),
)
# fmt: on

KEY_VARIABLES = tuple(name for vendor in VENDORS for name in vendor.keys)

UNSUPPORTED = {
    "nous": "an OAuth login",
    "openai-codex": "an OAuth login",
    "qwen-oauth": "an OAuth login",
    "xai-oauth": "an OAuth login",
    "minimax-oauth": "an OAuth login",
    "copilot": "a GitHub Copilot login",
    "copilot-acp": "a GitHub Copilot login",
    "bedrock": "AWS Bedrock",
    "vertex": "Google Vertex AI",
}

# Claude models that take a thinking budget in tokens. Later ones take an effort.
BUDGETED_THINKING = r"claude-(?:3|\w+-4(?:-[015])?(?:-\d{8})?$)"
THINKING_BUDGETS = {"minimal": 1_024, "low": 4_000, "medium": 8_000, "high": 16_000}


def vendor_named(name: str) -> Vendor | None:
    return next((v for v in (*VENDORS, CUSTOM) if name == v.name or name in v.aliases), None)


def vendor_at(url: str) -> Vendor | None:
    """The vendor whose own HTTPS address this is."""
    host = url.lower().split("/")[2] if url.startswith("https://") else None
    return next((v for v in VENDORS if host in (v.url.split("/")[2], *v.other_hosts)), None)


def window_of(model: str) -> int:
    name = model.lower().rpartition("/")[2]
    return next((window for start, window in WINDOWS if name.startswith(start)), 128_000)

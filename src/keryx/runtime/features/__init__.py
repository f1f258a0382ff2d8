"""Each capability's wiring. Tools are offered in this order."""

from keryx.runtime.context import Feature
from keryx.runtime.features.delegation import DelegationFeature
from keryx.runtime.features.identity import IdentityFeature
from keryx.runtime.features.learning import LearningFeature
from keryx.runtime.features.mcp import McpFeature
from keryx.runtime.features.memory import MemoryFeature
from keryx.runtime.features.messaging import MessagingFeature
from keryx.runtime.features.project import ProjectFeature
from keryx.runtime.features.recall import RecallFeature
from keryx.runtime.features.schedule import ScheduleFeature
from keryx.runtime.features.shell import ShellFeature
from keryx.runtime.features.skills import SkillsFeature
from keryx.runtime.features.web import WebFeature
from keryx.runtime.features.work import WorkFeature

FEATURES: tuple[type[Feature], ...] = (
    IdentityFeature,
    ShellFeature,
    WorkFeature,
    MemoryFeature,
    RecallFeature,
    SkillsFeature,
    ProjectFeature,
    LearningFeature,
    WebFeature,
    DelegationFeature,
    ScheduleFeature,
    MessagingFeature,
    McpFeature,
)

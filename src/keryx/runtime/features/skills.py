from keryx.runtime.context import Feature


class SkillsFeature(Feature):
    pass

from keryx.runtime.context import Feature


class LearningFeature(Feature):
    pass

from keryx.runtime.context import Feature


class ScheduleFeature(Feature):
    pass

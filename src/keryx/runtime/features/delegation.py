from keryx.runtime.context import Feature


class DelegationFeature(Feature):
    pass

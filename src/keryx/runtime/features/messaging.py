from keryx.runtime.context import Feature


class MessagingFeature(Feature):
    pass

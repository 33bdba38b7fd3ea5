"""What jobs ask of a machine."""


def gpus(device: str) -> int:
    return int(device.startswith("cuda"))

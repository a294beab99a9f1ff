"""The errors that users see. Each message names the file, the place and the remedy."""


class SgevalError(Exception):
    """The job failed."""

    exit_status = 1


class InputError(SgevalError):
    """The user's files or options are wrong."""

    exit_status = 2


class ImageError(InputError):
    """One image cannot be read; a job over many images lists it and goes on."""


class ModelError(SgevalError):
    """A model cannot be loaded, or gave numbers that mean nothing."""


class DeviceError(ModelError):
    """A GPU has failed, and will fail every further call of this process."""

    def __str__(self) -> str:
        return f"the GPU failed ({self.args[0]}). Finished work is kept: repeat the command."

"""Downloads a model for the `cpu` engine and converts it, once."""

import asyncio
import shutil
from pathlib import Path

from longcounsel.config import ModelSettings
from longcounsel.errors import RunError

from ..environment import build_child_environment
from ..hardware.assessment import raise_first_failure
from ..hardware.disk import assess_disk_space
from ..hardware.installation import OPENVINO_MODEL_FILE_NAME, get_converted_model_directory, list_cpu_disk_requirements
from ..processes.child_process import run_command
from ..processes.virtual_environments import CONVERTER_ENVIRONMENT, build_directory_once


async def get_converted_model(model: ModelSettings) -> Path:
    """Return the directory of `model` in OpenVINO's format, downloading and converting it on first use.

    Conversion quantizes the weights to 8 bits. A model that is already in that format is used unchanged.
    Raise `RunError` before any download if the disk is too small.
    """
    if (Path(model.name) / OPENVINO_MODEL_FILE_NAME).exists():
        return Path(model.name)
    output_directory = get_converted_model_directory(model)

    async def convert_model(log_path: Path) -> None:
        raise_first_failure(await asyncio.to_thread(lambda: assess_disk_space(list_cpu_disk_requirements(model))))
        source_directory = await asyncio.to_thread(_download_model, model)
        if (source_directory / OPENVINO_MODEL_FILE_NAME).exists():
            await asyncio.to_thread(shutil.copytree, source_directory, output_directory)
            return
        command = [str(await CONVERTER_ENVIRONMENT.ensure_installed() / "optimum-cli"), "export", "openvino"]
        command += ["--model", str(source_directory), "--task", "text-generation-with-past", "--weight-format", "int8"]
        await run_command(
            [*command, str(output_directory)], log_path, f"convert {model.name}", build_child_environment()
        )

    return await build_directory_once(output_directory, convert_model)


def _download_model(model: ModelSettings) -> Path:
    from huggingface_hub import snapshot_download

    if Path(model.name).is_dir():
        return Path(model.name)
    file_patterns = ["*.json", "*.txt", "*.jinja", "*.model", "*.safetensors", "openvino_*"]
    try:
        return Path(
            snapshot_download(model.name, revision=model.revision, allow_patterns=file_patterns, ignore_patterns="*/*")
        )
    except Exception as error:
        raise RunError(f"could not download {model.name}: check model.name and the network ({error})") from None

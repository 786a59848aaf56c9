"""Downloads a model with the Hugging Face client, unless it is cached, and prints its folder for `resnet50 --model`."""

import argparse
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

FILES = ("preprocessor_config.json", "config.json", "model.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default="microsoft/resnet-50", help="default: %(default)s")
    name = parser.parse_args().name
    try:
        paths = [Path(hf_hub_download(name, file)) for file in FILES]
    except Exception as error:  # The client passes on the exceptions of whichever HTTP library it uses.
        sys.exit(f"cannot download {name}: {error}")
    print(paths[0].parent)


if __name__ == "__main__":
    main()

"""`reid-desktop models`."""

from dataclasses import asdict
from pathlib import Path

import click

from reid_desktop.cli.common import json_option, print_json, progress_bar


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List or download deep models and detectors."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@models.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show the models that can be downloaded, and the presets for your own."""
    from reid_desktop.features.downloads import PUBLISHED
    from reid_desktop.features.presets import PRESETS

    if as_json:
        listed = [
            asdict(model) | {"path": model.path, "downloaded": model.path.is_file()}
            for model in PUBLISHED.values()
        ]
        print_json({"models": listed, "presets": list(PRESETS.values())})
        return
    for detects, kind, flag in (False, "Models", "--model"), (True, "Detectors", "--detector"):
        click.echo(f"{kind}, for `models get NAME` and then `import {flag} NAME`:")
        for model in (model for model in PUBLISHED.values() if model.detects == detects):
            state = "downloaded" if model.path.is_file() else f"{model.megabytes} MB"
            origin = f"{model.repository}, {model.licence}, {state}"
            click.echo(f"  {model.name:<11}{model.subject} ({origin})")
    click.echo("Presets, for `import --model FILE.onnx --preset NAME`:")
    for preset in PRESETS.values():
        click.echo(f"  {preset.name:<11}{preset.purpose}")


@models.command()
@click.argument("name")
@click.option("--file", type=Path, help="Its publisher's file, fetched on another machine.")
@json_option
def get(name: str, file: Path | None, as_json: bool) -> None:
    """Download the model NAME from Hugging Face."""
    from reid_desktop.features.downloads import PUBLISHED, get_model

    with progress_bar() as progress:
        path = get_model(name, file, progress)
    if as_json:
        print_json({"name": name, "path": path})
    else:
        flag = "--detector" if PUBLISHED[name].detects else "--model"
        click.echo(f"Saved {path}. Use it with: import {flag} {name}")

import click
train=click.Command("train");evaluate=click.Command("evaluate")

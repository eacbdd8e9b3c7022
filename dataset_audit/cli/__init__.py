"""The command line. Nothing heavy is imported until a command runs, so that `--help` answers at once."""

import traceback
from collections.abc import Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from dataset_audit import __version__
from dataset_audit.cli.check import check
from dataset_audit.cli.console import print_error, print_status, replace_closed_streams
from dataset_audit.cli.init import init
from dataset_audit.cli.options import list_by_section
from dataset_audit.cli.remedies import compare, fix, prepare, profile, split
from dataset_audit.cli.rules import rules
from dataset_audit.errors import AuditError


class _CheckByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_completing_command = ctx.resilient_parsing and not args
        own_words = [*self.commands, *ctx.help_option_names, "--version"]
        if not is_completing_command and (not args or args[0] not in own_words):
            args = ["check", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SystemExit as error:
            raise AuditError(f"a rule or a library called sys.exit({error.code!r}) before the job was done") from error
        except (OSError, EOFError) as error:
            # click would take these for a closed stdout or for Ctrl-D.
            raise AuditError(str(error) or repr(error)) from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        list_by_section([*check.params, *self.get_params(ctx)], ctx, formatter)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        own = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            return [*own, *check.shell_complete(ctx, incomplete)]
        # A shell offers words or files, not both.
        return own if incomplete and own else [CompletionItem(incomplete, type="file")]


@click.group(
    cls=_CheckByDefault,
    commands=[check, prepare, split, fix, compare, profile, rules, init],
    options_metavar="[OPTIONS] [FILE]...",
    subcommand_metavar="| COMMAND ...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="dataset-audit %(version)s")
def commands() -> None:
    """Lint machine-learning data: can a score measured on it be trusted, and if not, what then?

    \b
      audit data.csv --target churned
      audit train.csv --test test.csv --target churned --html report.html

    `audit FILE` is short for `audit check FILE`, whose options follow. The exit status is 0 if the gate passed,
    1 if it failed, and 2 if the audit could not be done.
    """


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status. Status 1 is kept for a failed gate."""
    replace_closed_streams()
    try:
        return int(commands.main(args, standalone_mode=False, windows_expand_args=False) or 0)
    except click.Abort, KeyboardInterrupt:
        return 130
    except SystemExit as error:
        # click's own, after shell completion or when the reader of the help has gone.
        return 2 if error.code else 0
    except click.ClickException as error:
        print_error(error.format_message())
    except (AuditError, OSError) as error:
        print_error(str(error))
    except MemoryError:
        print_error("out of memory; try fewer --jobs")
    except BaseException:  # A panic in a Rust library is no Exception.
        for line in traceback.format_exc().splitlines():
            print_status(line)
        print_error("this is a bug in dataset-audit; please report it with the traceback above")
    return 2

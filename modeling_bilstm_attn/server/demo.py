"""The demo: a page for editors, and an HTTP API with the command line's answers. Gradio serves and queues both.

The page is plain HTML with a script of its own, in `views/templates`. Gradio's widgets let an earlier answer replace a
later one, and reload the page when a lost connection comes back.
"""

import html
import os
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any

import gradio as gr

from ..core.rules import Rules
from ..core.text_cleaning import clean
from ..predictors.headlines import HeadlineWriter
from ..views.explanation import explain
from ..views.faults import MEANINGS
from ..views.pages import render
from .demo_refusals import in_both_languages, num_of, options_of, text_of

_EXAMPLES = dict(line.split("\t") for line in (Path(__file__).parent / "examples.txt").read_text("utf-8").splitlines())
_FONTS = ["system-ui", "PingFang SC", "Microsoft YaHei", "sans-serif"]  # the default ones come from Google


def _refusal(reason: str) -> gr.Error:
    """Escaped, because Gradio's own pages show it as HTML."""
    return gr.Error(html.escape(in_both_languages(reason), quote=False), print_exception=False)


def _telling(function: Callable[..., Any]) -> Callable[..., Any]:
    """Show a `ValueError` to the caller."""

    @wraps(function)
    def wrapped(*args: Any) -> Any:
        try:
            return function(*args)
        except ValueError as error:
            raise _refusal(str(error)) from error

    return wrapped


class _App(gr.Blocks):
    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *_args: Any, **_options: Any) -> list[Any]:
        """Gradio's own has no optional arguments, and answers a short list with `{"error": null}`."""
        *needed, optional = signature(block_fn.fn).parameters
        if not len(needed) <= len(inputs) <= len(needed) + 1:
            fault = f"{needed[len(inputs)]} is missing" if len(inputs) < len(needed) else "too many arguments"
            raise _refusal(f"{fault}: data must hold {', '.join(needed)} and, if you like, {optional}")
        return [*inputs, None][: len(needed) + 1]


def build(writer: HeadlineWriter) -> gr.Blocks:
    def readable(article: Any) -> str:
        if objection := writer.objection(text := text_of("article", article)):
            raise ValueError(objection)
        return text

    def headline(article: str, max_chars: int | None = None, prefix: str = "", style: str | None = None) -> str:
        """One headline, as `bilstm-attn generate` gives."""
        return writer.write([readable(article)], check=False, **options_of(max_chars, prefix, style))[0]

    def suggestions(
        article: str, num: int = 5, max_chars: int | None = None, prefix: str = "", style: str | None = None
    ) -> list[dict[str, Any]]:
        """Several headlines with scores, as `bilstm-attn generate --num` gives."""
        found = writer.suggest([readable(article)], num_of(num), check=False, **options_of(max_chars, prefix, style))
        return [one._asdict() for one in found[0]]

    def review(article: str, headline: str, max_chars: int | None, prefix: str, style: str | None) -> dict[str, Any]:
        """For the page: where a headline came from, and the rules that it breaks."""
        article, headline = readable(article), text_of("headline", headline)
        explanation = explain(writer, article, headline, **options_of(max_chars, prefix, style))
        faults = Rules(clean(article)).faults(clean(headline, is_article=False))
        return {
            "html": render("explanation.html", explanation=explanation),
            "faults": [" ".join(MEANINGS[fault]) for fault in faults],
        }

    _ = writer.on_torch  # explanations need it: load it now, not at the first click
    with _App(title="bilstm-attn", analytics_enabled=False, fill_width=True) as app:
        page = render("demo.html", examples=_EXAMPLES, traits=writer.traits)
        gr.HTML(page, js_on_load=render("demo.js"), apply_default_css=False, elem_id="desk")
        for function in (headline, suggestions, review):
            gr.api(
                _telling(function),
                api_name=function.__name__,
                api_visibility="undocumented" if function is review else "public",
                concurrency_id="model",
                concurrency_limit=1,  # the tokenizer is not for several threads
            )
    return app.queue(max_size=256)


def launch(writer: HeadlineWriter, host: str = "127.0.0.1", port: int | None = None, block: bool = True) -> gr.Blocks:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    app = build(writer)
    app.launch(
        server_name=host,
        server_port=port,
        share=False,
        prevent_thread_lock=not block,
        blocked_paths=[Path.cwd().anchor],
        max_file_size=1,  # byte: nothing is uploaded
        ssr_mode=False,
        footer_links=["api"],
        theme=gr.themes.Soft(primary_hue="orange", neutral_hue="stone", font=_FONTS, font_mono=["monospace"]),
        css=render("demo.css") + render("explanation.css"),
    )
    return app

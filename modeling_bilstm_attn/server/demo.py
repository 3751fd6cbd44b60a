"""The demo: a Gradio page, and an HTTP API with the command line's answers."""

import html
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from ..core.text_chunks import MAX_SUGGESTIONS
from ..predictors.headlines import HeadlineWriter
from ..views.explanation import explain
from ..views.pages import render

_EXAMPLES = (Path(__file__).parent / "examples.txt").read_text("utf-8").strip().split("\n")
_NO_LIMIT = 40  # the end of the slider
_FONTS = ["system-ui", "PingFang SC", "Microsoft YaHei", "sans-serif"]  # the default ones come from Google
_CSS = """
.gradio-container { max-width: 78rem !important; margin: auto; }
#headlines .wrap { flex-direction: column; align-items: stretch; }
#headlines label { font-size: 1.05rem; }
"""


def _telling(function: Callable[..., Any]) -> Callable[..., Any]:
    """Show a `ValueError` to the caller, as text."""

    @wraps(function)
    def wrapped(*args: Any) -> Any:
        try:
            return function(*args)
        except ValueError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from error

    return wrapped


def build(writer: HeadlineWriter) -> gr.Blocks:
    def checked(article: str) -> list[str]:
        if objection := writer.objection(article if isinstance(article, str) else ""):
            raise ValueError(objection)
        return [article]

    @_telling
    def headline(article: str, max_chars: int | None = None, prefix: str = "") -> str:
        """One headline, as `bilstm-attn generate` gives."""
        return writer.write(checked(article), max_chars, prefix or "", check=False)[0]

    @_telling
    def suggestions(article: str, num: int = 5, max_chars: int | None = None, prefix: str = "") -> list[dict[str, Any]]:
        """Several headlines with scores, as `bilstm-attn generate --num` gives."""
        return [one._asdict() for one in writer.suggest(checked(article), num, max_chars, prefix or "", check=False)[0]]

    @_telling
    def show(request: tuple[str, int | None, str] | None, chosen: str | None) -> str:
        if not (request and chosen):
            return ""
        return render("explanation.html", explanation=explain(writer, request[0], chosen, *request[1:]))

    def propose(article: str, num: int, length: int, prefix: str) -> tuple[Any, ...]:
        request = article, None if length >= _NO_LIMIT else length, prefix or ""
        found = suggestions(article, num, request[1], prefix)
        choices = [(f"{one['headline']}　·　{one['score']:.2f}", one["headline"]) for one in found]
        return request, gr.Radio(choices, value=choices[0][1], visible=True), show(request, choices[0][1])

    with gr.Blocks(title="bilstm-attn", analytics_enabled=False) as app:
        gr.Markdown("# 新闻标题生成\nHeadlines for Chinese news. 请核对后再使用 Check each against the article.")
        request = gr.State()
        with gr.Row():
            with gr.Column(scale=5):
                article = gr.Textbox(
                    label="正文 Article", lines=10, max_lines=16, placeholder="粘贴一篇新闻 Paste an article"
                )
                with gr.Row():
                    length = gr.Slider(
                        8, _NO_LIMIT, _NO_LIMIT, step=1, label="字数上限 Length", info="40: 不限 no limit"
                    )
                    num = gr.Slider(
                        1, MAX_SUGGESTIONS // 2, 4, step=1, label="条数 How many", info="各不相同 all different"
                    )
                prefix = gr.Textbox(label="开头 Opening", placeholder="英超-", max_length=30)
                button = gr.Button("生成标题 Write headlines", variant="primary")
                labels = [text.partition("\t")[0] for text in _EXAMPLES]
                texts = [[text.partition("\t")[2]] for text in _EXAMPLES]
                gr.Examples(
                    texts,
                    article,
                    label="示例 Examples",
                    example_labels=labels,
                    cache_examples=False,
                    api_visibility="private",
                )
            with gr.Column(scale=6):
                choice = gr.Radio([], label="标题 Headlines", elem_id="headlines")
                page = gr.HTML()
        # One at a time: a request already uses every core.
        queue: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
        button.click(
            propose, [article, num, length, prefix], [request, choice, page], api_visibility="private", **queue
        )
        choice.input(show, [request, choice], page, api_visibility="private", show_progress="hidden", **queue)
        gr.api(headline, api_name="headline", **queue)
        gr.api(suggestions, api_name="suggestions", **queue)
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
        css=_CSS + render("explanation.css"),
    )
    return app

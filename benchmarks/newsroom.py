"""The same articles as newsrooms hold them: how often the headline is the plain text's, and its ROUGE."""

import argparse
import html
import re
import time

from opencc import OpenCC

from datasets_scripts.pairs import read_pairs
from modeling_bilstm_attn import HeadlineWriter, clean
from modeling_bilstm_attn.core.text_words import cut
from modeling_bilstm_attn.evaluation.rouge import rouge_scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a folder of splits")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--style")
    args = parser.parse_args()
    titles, raw = zip(*list(read_pairs(args.data, "validation"))[:300], strict=True)
    writer, traditional, simplified = HeadlineWriter.from_pretrained(args.model), OpenCC("s2tw"), OpenCC("tw2s")
    start = time.process_time()
    stories = list(map(clean, raw))
    cleaning = time.process_time() - start
    plain = writer.write(raw, check=False, style=args.style)
    print(f"cleaning once: {cleaning / (time.process_time() - start - cleaning):.1%} of writing")
    forms = {
        "plain": raw,
        "HTML": [
            "".join(f"<p>{html.escape(one)}</p>" for one in re.split("(?<=。)(?![”’」）])", story)) for story in stories
        ],
        "traditional": list(map(traditional.convert, raw)),
        "cut into words": [" ".join(cut(story)) for story in stories],
        "cut into characters": list(map(" ".join, stories)),
        "under its title": list(map("{}\n{}".format, titles, raw)),
    }
    for name, articles in forms.items():
        headlines = writer.write(articles, check=False, style=args.style)
        headlines = list(map(simplified.convert, headlines)) if name == "traditional" else headlines
        same, own = (sum(map(str.__eq__, headlines, others)) / len(titles) for others in (plain, titles))
        markup = sum(bool(re.search("[<>]|&\\w+;", one)) for one in headlines)
        print(f"{name}: ROUGE {rouge_scores(headlines, titles).mean(0).round(1)};", end=" ")
        print(f"the plain text's {same:.0%}; the title itself {own:.1%}; with markup {markup}")


if __name__ == "__main__":
    main()

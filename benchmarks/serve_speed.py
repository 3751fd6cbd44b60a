"""`serve` under 32 clients on loopback, an article a request, beside the batch rate. Every answer is checked."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from datasets_scripts.pairs import read_pairs
from modeling_bilstm_attn import HeadlineWriter

CLIENTS = 32


def client(port: int, pairs: list[tuple[str, str]]) -> list[float]:
    connection, waits = HTTPConnection("127.0.0.1", port), []
    for article, expected in pairs:
        start = time.perf_counter()
        connection.request(
            "POST", "/headlines", json.dumps({"articles": [article]}).encode(), {"Content-Type": "application/json"}
        )
        (result,) = json.load(connection.getresponse())["results"]
        waits.append(time.perf_counter() - start)
        if result["headlines"][0]["headline"] != expected:
            raise RuntimeError(f"{result} is not {expected}")
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="a folder of splits")
    articles = [article for _, article in read_pairs(parser.parse_args().data, "train")][:3200]
    writer = HeadlineWriter.from_pretrained()
    writer.write(articles[:1])
    start = time.perf_counter()
    pairs = list(zip(articles, writer.write(articles), strict=True))
    batch_rate = len(pairs) / (time.perf_counter() - start)

    argv = [sys.executable, "-m", "bilstm_attn_cli", "serve", "--port", "0"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            port, start = int(server.stderr.readline().rpartition(":")[2]), time.perf_counter()
            waits = [
                wait for some in pool.map(lambda i: client(port, pairs[i::CLIENTS]), range(CLIENTS)) for wait in some
            ]
            rate = len(pairs) / (time.perf_counter() - start)
        finally:
            server.terminate()
    cuts = statistics.quantiles(waits, n=100)
    print(f"{rate:.0f} articles/s, {rate / batch_rate:.0%} of {batch_rate:.0f} in a batch;", end=" ")
    print(f"p50 {1000 * cuts[49]:.0f} ms, p99 {1000 * cuts[98]:.0f} ms")


if __name__ == "__main__":
    main()

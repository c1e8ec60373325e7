"""Runs every benchmark, and prints one table."""

from bench import (
    conversation_cost,
    evaluation_cost,
    fairness,
    forget_cost,
    images,
    login_burst,
    meaning_cost,
    note_block,
    note_search,
    paging,
    peer,
    qualification,
    recall_cost,
    review_queue,
    search,
    throughput,
    verify_speed,
    worker_memory,
)
from bench.support.harness import main

main(
    throughput.measure,
    paging.measure,
    search.measure,
    peer.measure,
    fairness.measure,
    worker_memory.measure,
    login_burst.measure,
    evaluation_cost.measure,
    conversation_cost.measure,
    note_search.measure,
    note_block.measure,
    recall_cost.measure,
    meaning_cost.measure,
    review_queue.measure,
    verify_speed.measure,
    forget_cost.measure,
    images.measure,
    without_database=qualification.measure,
)

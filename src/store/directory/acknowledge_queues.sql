UPDATE d1q_queues INDEXED BY d1q_queues_edited SET seen = {queue_settings}
WHERE name >= '' AND seen IS NOT {queue_settings}

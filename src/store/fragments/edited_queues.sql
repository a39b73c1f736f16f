d1q_queues INDEXED BY d1q_queues_edited WHERE name >= '' AND seen IS NOT {queue_settings}

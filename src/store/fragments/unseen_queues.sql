d1q_queues INDEXED BY d1q_queues_edited WHERE seen IS NOT {queue_settings}

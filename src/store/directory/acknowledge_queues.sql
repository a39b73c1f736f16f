UPDATE d1q_queues SET seen = {queue_settings} WHERE name IN ({edited_queues})

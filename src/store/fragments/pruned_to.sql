coalesce((SELECT pruned_to FROM d1q_totals WHERE id = 1), 0)

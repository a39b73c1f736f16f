UPDATE d1q_periods SET used = 0 WHERE queue IN (SELECT queue FROM ({spent_pattern_periods}))

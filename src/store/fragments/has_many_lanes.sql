-- A run that has met many lanes keeps to the directory, and need not count them again. It goes with `first_lanes`.
CASE WHEN :uses_directory THEN 1 ELSE EXISTS (SELECT 1 FROM lane_walk WHERE nth > {few_lanes} AND queue NOT NULL) END

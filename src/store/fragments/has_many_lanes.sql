-- It goes with `first_lanes`.
EXISTS (SELECT 1 FROM first_lanes WHERE nth > {few_lanes})

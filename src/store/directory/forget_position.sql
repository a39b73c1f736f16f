-- The next claim that uses the directory then looks at every lane.
DELETE FROM d1q_directory WHERE id = 1

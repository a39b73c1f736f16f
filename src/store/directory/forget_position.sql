-- The next claims that use the directory then scan the lanes again.
DELETE FROM d1q_directory WHERE id = 1

-- It reads nothing. D1 says with every answer which region has served it.
SELECT 1

-- Up to so many lanes of a kind, reading them all costs less than keeping the directory.
20

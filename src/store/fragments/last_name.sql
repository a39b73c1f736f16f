-- No name of a queue sorts after this.
char(1114111, 1114111)

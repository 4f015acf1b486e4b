cts = {
  a = { id = 101 }
  b = { id = 102 }
}

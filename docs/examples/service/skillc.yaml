service:
  backend: [echo] # stands in for the real program, and prints the call
  tables:
    order_notes: d2

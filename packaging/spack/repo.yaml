repo:
  namespace: aimsfs
  api: v2.0

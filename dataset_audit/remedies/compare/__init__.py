"""`compare`: does a remedy help?"""

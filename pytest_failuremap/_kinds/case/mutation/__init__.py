"""Mutation testing: would the checks notice if the repair were slightly wrong?"""

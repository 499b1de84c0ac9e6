\echo Use "CREATE EXTENSION lof" to load this file. \quit


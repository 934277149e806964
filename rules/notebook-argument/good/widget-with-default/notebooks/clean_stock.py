# Databricks notebook source
dbutils.widgets.text("day", "2026-01-31")

# COMMAND ----------

day = dbutils.widgets.get("day")

"""What webhooks delivered."""

from typing import NamedTuple

from arc import clock
from arc.store.database import Database


class Delivery(NamedTuple):
    id: int
    delivery_id: str
    event: str
    body: str
    received_at: str


def insert(db: Database, sensor: str, delivery_id: str, event: str, body: str) -> bool:
    """False if the sensor has had this delivery before."""
    sql = """INSERT INTO webhook_deliveries (sensor, delivery_id, event, body, received_at)
        VALUES (?, ?, ?, ?, ?) ON CONFLICT (sensor, delivery_id) DO NOTHING"""
    return db.execute(sql, sensor, delivery_id, event, body, clock.stamp()) > 0


def unread(db: Database, sensor: str, after: int, limit: int) -> list[Delivery]:
    sql = """SELECT id, delivery_id, event, body, received_at FROM webhook_deliveries
        WHERE sensor = ? AND id > ? AND body IS NOT NULL ORDER BY id LIMIT ?"""
    return [Delivery(**row) for row in db.all(sql, sensor, after, limit)]


def forget_bodies(db: Database, sensor: str, through: int) -> None:
    sql = "UPDATE webhook_deliveries SET body = NULL WHERE sensor = ? AND id <= ? AND body IS NOT NULL"
    db.execute(sql, sensor, through)

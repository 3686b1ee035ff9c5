-- A row stays for good, so that a delivery is never taken twice. Its body goes once the sensor has read it.
CREATE TABLE webhook_deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sensor TEXT NOT NULL,
    delivery_id TEXT NOT NULL,
    event TEXT NOT NULL,
    body TEXT,
    received_at TEXT NOT NULL,
    UNIQUE (sensor, delivery_id)
);
CREATE INDEX webhook_unread ON webhook_deliveries (sensor, id) WHERE body IS NOT NULL;

CREATE INDEX tasks_closed ON tasks (status, completed_at, id) WHERE completed_at IS NOT NULL;
CREATE INDEX journal_sensor_runs ON journal (machine, at, ref, action) WHERE machine = 'sensor';

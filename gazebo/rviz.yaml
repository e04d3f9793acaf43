# What the launch file adds to config/explorer.rviz: more displays, and a view of the room.
Displays:
  - Class: rviz_default_plugins/Map
    Name: Costmap
    Enabled: false
    Alpha: 0.5
    Color Scheme: map
    Topic:
      Durability Policy: Transient Local
      Value: global_costmap/costmap
  - Class: rviz_default_plugins/Map
    Name: Walls
    Enabled: true
    Alpha: 0.7  # At 1, free cells would be black instead of clear.
    Color Scheme: costmap
    Topic:
      Durability Policy: Transient Local
      Value: map
  - Class: rviz_default_plugins/LaserScan
    Name: Lidar
    Enabled: true
    Color: 255; 255; 0
    Color Transformer: FlatColor
    Size (m): 0.06
    Topic:
      Reliability Policy: Best Effort
      Value: scan
View:
  Scale: 52
  X: 8.6
  Y: 4

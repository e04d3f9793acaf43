# Every parameter, at its default. Copy this file and pass it as params_file:=...
/**:
  ros__parameters:
    # Where to explore, in metres in global_frame: x_min, y_min, x_max, y_max, or a polygon's
    # x, y pairs. It has no default: the robot stays put until you set it. ROS refuses a list
    # that mixes integers and decimals.
    # area: [0.0, 0.0, 20.0, 10.0]

    # Frame of the area, the maps and the goals. Without localisation, use your odometry's frame.
    global_frame: map

    # map: learn the whole field in the fewest metres. ssp_mi: the paper's rule, which seeks a peak.
    objective: map
    # Metres to drive before stopping; 0 for no limit.
    budget: 0.0
    # Finest detail to model, in metres; 0 derives it from the area.
    resolution: 0.0
    # The SSP frequencies of the model: lattice, hexagonal or random. The lattice is the fastest.
    encoder: lattice
    seed: 0

    # Path to the number in the sensor's message, such as data[2] or vector.z.
    # Standard sensor messages need none.
    measurement_field: ""

    # nav2: send NavigateToPose goals. topic: the robot follows ~/waypoint. none: map and suggest.
    navigator: nav2
    # While false, the node maps but sends no goals. It can be set while the node runs.
    autostart: true
    # Metres from a goal that count as arrival. Nav2's defaults allow 0.5 (planner) + 0.25.
    goal_tolerance: 0.75

    # Seconds without a pose, or without a valid reading, after which the goal is cancelled.
    pose_timeout: 2.0
    sensor_timeout: 5.0
    # Seconds without getting nearer after which a goal is given up. Allow for detours and for
    # Nav2's recoveries.
    progress_timeout: 60.0

    # Cells along the longer side of the published grids. It does not change the model.
    grid_size: 100

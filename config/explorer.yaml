# Every parameter, at its default. Copy this file and pass it as params_file:=...
/**:
  ros__parameters:
    # Where to explore, in metres in global_frame: x_min, y_min, x_max, y_max, or a polygon's
    # x, y pairs. Without it, the area is the known free space of the costmap. ROS refuses a list
    # that mixes integers and decimals.
    # area: [0.0, 0.0, 20.0, 10.0]
    # Zones to stay out of, each written like the area: "2, 2, 4, 3; 6, 1, 8, 1, 7, 3".
    keep_out: ""
    # Metres that goals and routes keep from occupied cells and keep-out zones. On a plain /map,
    # use at least the robot's radius. Gaps narrower than twice this are closed.
    clearance: 0.3

    # Frame of the area, the maps and the goals. Without localisation, use your odometry's frame.
    global_frame: map

    # map: learn the whole field in the fewest metres. seek: find its maximum.
    # ssp_mi: the paper's rule.
    objective: map
    # Share of the distance that goes to mapping, from 0 to 1; the rest goes to seeking. auto
    # follows the objective. It can be set while the node runs.
    curiosity: auto
    # Seek the minimum.
    minimize: false
    # Metres to drive before stopping; 0 for no limit.
    budget: 0.0
    # Stop when the map's standard deviation is below this, in the sensor's units; 0 for no target.
    target_uncertainty: 0.0
    # End where the mission began, within the budget.
    return_home: false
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
    # auto is true if there is an area.
    autostart: auto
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

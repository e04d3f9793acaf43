# Every parameter, at its default. Copy this file and pass it as params_file:=...
# A resumed mission keeps some settings unless they are given again, so those are commented out.
# ROS refuses an empty list, and a list that mixes integers and decimals.
/**:
  ros__parameters:
    # ---- Where to explore ----

    # Where to explore, in metres in the global frame: x_min, y_min, x_max, y_max, or a polygon's x,
    # y pairs. If empty, it is the known free space of the costmap.
    # area: [0.0, 0.0, 20.0, 10.0]

    # Zones to stay out of, each written like the area, with semicolons between them: 2, 2, 4, 3; 6,
    # 1, 8, 1, 7, 3.
    # keep_out: ""

    # Metres that goals and routes keep from occupied cells and keep-out zones.
    # clearance: 0.3

    # Where to explore, in degrees: south, west, north, east, or a polygon's latitude, longitude
    # pairs. In place of area.
    # area_latlon: [43.470, -80.540, 43.471, -80.539]

    # A file with the area and its keep-out zones: a QGroundControl .plan, a Mission Planner .poly,
    # KML, KMZ or GeoJSON.
    area_file: ""

    # Latitude and longitude of the global frame's origin, in degrees, and optionally the radians
    # from east to its x axis, anticlockwise. If empty, robot_localization or MAVROS is asked.
    # datum: [43.470, -80.540, 0.0]

    # ---- What to look for ----

    # What the route is chosen for: map learns the whole field, threshold finds where it is above
    # the threshold, seek finds its maximum, and ssp_mi is the paper's rule.
    # objective: map

    # The limit, in the sensor's units, whose exceedance, contour and area are reported. With auto
    # there is none.
    # threshold: "auto"

    # Fraction of the effort that goes to the whole map; the rest goes to the peak or the threshold.
    # With auto it is 1 for map, and otherwise 0.
    # curiosity: auto

    # Seek the minimum, and report the ground below the threshold.
    # minimize: false

    # ---- When to stop ----

    # Metres to drive before stopping; 0 for no limit.
    # budget: 0.0

    # Seconds that the mission may take, pauses aside and the way home included; 0 for no limit.
    # time_limit: 0.0

    # Take this many single readings, one at each goal and none on the way; 0 reads all the time.
    # samples: 0

    # The charge on battery_state that is left at the end, after the way home; 0 for no limit.
    # min_battery: 0.2

    # Stop when the map's standard deviation, in the sensor's units, is below this on 95% of the
    # ground, and no ground is unseen; 0 for no target. With log_scale it is a fraction of the
    # value.
    # target_uncertainty: 0.0

    # End where the mission began, within the budget.
    # return_home: false

    # ---- Reading the sensor ----

    # Dotted path to the number in the measurement message, such as data[2] or vector.z. Standard
    # sensor messages need none. It can be changed until the map holds a reading.
    # measurement_field: ""

    # Label of the readings' units after scaling, such as ppm.
    # units: ""

    # The lowest and highest valid number in a message. If empty, any finite one is valid.
    # valid_range: [0.0, 1000.0]

    # Seconds of silence after which the robot is stopped, and of invalid readings after which it
    # checks the sensor.
    sensor_timeout: 5.0

    # With samples, a std_srvs/Trigger service to call at each site, before its reading.
    sample_service: ""

    # With samples, seconds to wait at a site for its reading before asking again.
    sample_timeout: 300.0

    # Further sensors to map. A channel humidity reads the topic humidity, publishes ~/humidity/mean
    # and so on, and takes humidity.units and the other sensor settings.
    # channels: []

    # ---- Calibrating the sensor ----

    # A reading is sensor_scale * number ** sensor_exponent + sensor_offset. -1 flips it.
    sensor_scale: 1.0

    # See sensor_scale. -1 turns ohms into siemens.
    sensor_exponent: 1.0

    # See sensor_scale.
    sensor_offset: 0.0

    # Seconds by which a reading's stamp is later than the measurement itself.
    # sensor_delay: 0.0

    # Seconds that the sensor takes to show 63% of a step. This lag is corrected.
    # sensor_response: 0.0

    # Model the logarithm, as suits concentrations. The maps stay in real units.
    log_scale: false

    # With log_scale, lower readings count as this. Set it to the detection limit.
    log_floor: 0.001

    # ---- Locating the robot ----

    # Frame of the area, the maps and the goals.
    global_frame: map

    # The robot's frame, to take poses from tf alone. If empty they come from odom, or from tf's
    # base_link while odom is silent.
    robot_frame: ""

    # The sensor's frame in tf. If empty, the frame in its messages' header is used.
    sensor_frame: ""

    # Seconds without a pose after which the robot is stopped.
    pose_timeout: 2.0

    # The robot's highest plausible speed, in metres a second. Below it, jumps in the pose are
    # judged by the speed and noise that the robot has shown; 0 accepts every pose.
    max_speed: 20.0

    # ---- Driving ----

    # Who drives: nav2 gets NavigateToPose goals, commander sends them through BasicNavigator,
    # mavros steers an ArduPilot or PX4 vehicle, topic follows ~/waypoint, and none only maps and
    # suggests.
    navigator: nav2

    # Send goals as soon as all is ready, or else wait paused. With auto it is true if an area is
    # given at the start and the mission is new.
    autostart: auto

    # The most metres to a goal, which limits how far the robot drives if the node is killed. With
    # auto it is 20, or a tenth of the side of a larger area.
    # max_leg: auto

    # Metres from a goal within which the robot has arrived.
    goal_tolerance: 0.75

    # Seconds without progress after which a goal is given up.
    progress_timeout: 60.0

    # Seconds to stand at each goal, or with samples at each site, for a slow sensor.
    dwell: 0.0

    # Seconds after an operator's goal has ended until exploring goes on; 0 waits for ~/resume.
    resume_after: 10.0

    # ---- The vehicle ----

    # Metres a second at which the robot drives. With auto it is measured under way.
    speed: "auto"

    # Radians a second at which the robot turns. With auto it is measured under way.
    turn_rate: "auto"

    # Metres of the tightest bend that a boat or a car can drive; 0 turns on the spot.
    # turning_radius: 0.0

    # ---- Working with other robots ----

    # Share readings and routes with every node on the ROS domain that has this fleet name. If
    # empty, the robot works alone.
    fleet: ""

    # ---- Modelling ----

    # An earlier run's folder or state file. Its map is the prior, and the change since then is
    # reported.
    # baseline: ""

    # Finest detail to keep on a long mission, in metres; 0 derives it from the area.
    # resolution: 0.0

    # The SSP frequencies of the model.
    # encoder: lattice

    # Seed of all random choices.
    seed: 0

    # ---- Publishing and saving ----

    # Cells along the longer side of the published grids.
    grid_size: 100

    # File that the mission is saved to, and resumed from if it exists. If empty, each run saves to
    # a new folder in $ROS_HOME/ssp_explorer.
    state_file: ""

# Nav2 for exploration, on Jazzy. The launch file adds the map and the explorer's keep-out filter.
# The robot's true pose is given in `map`, so that frame also stands where a real robot has `odom`.
bt_navigator:
  ros__parameters:
    navigators: [navigate_to_pose]
    navigate_to_pose:
      plugin: nav2_bt_navigator::NavigateToPoseNavigator
    # The explorer tells an unreachable place from a fault in Nav2 by these codes.
    error_code_names: [compute_path_error_code, follow_path_error_code]
    bt_loop_duration: 50
    # With the default of 20 ms, a busy computer aborts goals.
    default_server_timeout: 1000
    wait_for_service_timeout: 10000

planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      # With xy_goal_tolerance, this stays within the explorer's goal_tolerance of 0.75 m.
      tolerance: 0.4
      allow_unknown: false

controller_server:
  ros__parameters:
    controller_frequency: 10.0
    costmap_update_timeout: 1.0
    failure_tolerance: 0.5
    enable_stamped_cmd_vel: false
    progress_checker_plugins: [progress_checker]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.3
      movement_time_allowance: 10.0
    goal_checker_plugins: [goal_checker]
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.25
      # A scalar sensor reads the same at any heading, so the robot need not turn on arrival.
      yaw_goal_tolerance: 3.15
    controller_plugins: [FollowPath]
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.7
      lookahead_dist: 0.6
      # Goals follow each other closely, so the robot hardly slows for them.
      min_approach_linear_velocity: 0.3
      regulated_linear_scaling_min_speed: 0.3
      rotate_to_heading_angular_vel: 1.5
      max_angular_accel: 10.0
      max_allowed_time_to_collision_up_to_carrot: 0.5
      inflation_cost_scaling_factor: 3.0
      transform_tolerance: 0.5

behavior_server:
  ros__parameters:
    local_frame: map
    transform_tolerance: 0.5
    enable_stamped_cmd_vel: false

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_radius: 0.22
      resolution: 0.05
      update_frequency: 1.0
      publish_frequency: 1.0
      # An explorer that starts late has missed the earlier patches.
      always_send_full_costmap: true
      track_unknown_space: true
      plugins: [static_layer, obstacle_layer, inflation_layer]
      static_layer:
        plugin: nav2_costmap_2d::StaticLayer
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          clearing: true
          inf_is_valid: true
          min_obstacle_height: -0.1
          max_obstacle_height: 1.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0
        inflation_radius: 0.7

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: map
      robot_radius: 0.22
      resolution: 0.05
      update_frequency: 4.0
      publish_frequency: 2.0
      rolling_window: true
      width: 3
      height: 3
      plugins: [obstacle_layer, inflation_layer]
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: scan
        scan:
          topic: /scan
          data_type: LaserScan
          clearing: true
          inf_is_valid: true
          min_obstacle_height: -0.1
          max_obstacle_height: 1.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        cost_scaling_factor: 3.0
        inflation_radius: 0.7

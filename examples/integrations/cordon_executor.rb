# frozen_string_literal: true

require 'open3'

# Runs RobotLab's skill scripts under cordon:
#
#   RobotLab::ScriptTool.executor = CordonExecutor.new(ceiling: 'config/robot_lab.yml')
class CordonExecutor
  TIMED_OUT = 124

  # The ceiling is a file or a profile. Without one, cordon uses the operator's.
  def initialize(ceiling: nil)
    @options = ceiling ? ['--ceiling', ceiling.to_s] : []
  end

  # Returns stdout and stderr merged, with cordon's own lines about anything that it dropped.
  # cordon reads SKILL.md itself: RobotLab's `capabilities:` have lost host lists, units and `deny`.
  def call(cmd, skill_dir:, **)
    output, status = Open3.capture2e(
      'cordon', 'run', *@options, '--skill', File.expand_path(skill_dir), '--', *cmd
    )
    status.success? ? output : "Error (#{failure(status)}):\n#{output}"
  end

  private

  def failure(status)
    return "killed by signal #{status.termsig}" if status.signaled?

    status.exitstatus == TIMED_OUT ? 'timed out' : "exit #{status.exitstatus}"
  end
end

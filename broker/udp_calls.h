/* The calls that send or receive a datagram with its address, for the sockets of udp.h. */
#pragma once

#include "broker/waiting.h"

SocketHandler udp_sendto, udp_sendmsg, udp_sendmmsg;
SocketHandler udp_recvfrom, udp_recvmsg, udp_recvmmsg;
